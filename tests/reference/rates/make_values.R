# Ratios and rates by glm, with clubSandwich's CR3. Gradients are taken numerically, from predict().
library(clubSandwich)
notes <- merge(read.csv("notes.csv"), read.csv("cohort.csv"))
terms <- read.csv("terms.csv")
count <- function(pattern) lengths(regmatches(notes$text, gregexpr(pattern, notes$text)))
words <- count("[A-Za-z]+")

rows_of <- function(unit, mentions) {
  rows <- transform(notes, y = if (unit == "word") mentions else as.integer(mentions > 0))
  rows$size <- if (unit == "word") words / 1000 else 1
  if (unit != "patient") return(rows)
  do.call(rbind, lapply(split(rows, rows$patient_id), function(own) {
    authors <- sort(unique(own$author_id), method = "radix")
    main <- authors[which.max(table(own$author_id)[authors])]
    transform(own[1, ], y = max(own$y), author_id = main)
  }))
}

errors <- function(fit, used, contrast, cluster) {
  variance <- function(id) drop(contrast %*% as.matrix(vcovCR(fit, id, type = "CR3")) %*% contrast)
  effective <- function(id) {
    a <- rowsum(weights(fit, "working") * (model.matrix(fit) %*% vcov(fit) %*% contrast)^2, id)
    sum(a)^2 / sum(a^2)
  }
  if (cluster == "patient") return(c(sqrt(variance(used$patient_id)), effective(used$patient_id)))
  one_way <- c(variance(used$patient_id), variance(used$author_id))
  two_way <- sum(one_way) - variance(paste(used$patient_id, used$author_id))
  c(sqrt(max(one_way, two_way)), min(effective(used$patient_id), effective(used$author_id)))
}

values <- function(unit, cluster, concept, adjusted) {
  rows <- rows_of(unit, count(terms$term[terms$concept == concept]))
  family <- if (unit == "word") poisson() else binomial()
  covariates <- if (adjusted) c("age", "insurance", if (unit != "patient") "note_type")
  has_mention <- function(name) ave(rows$y, rows[[name]], FUN = sum) > 0
  is_predicted <- Reduce(`&`, lapply(setdiff(covariates, "age"), has_mention), rep(TRUE, nrow(rows)))
  used <- rows[is_predicted & has_mention("group"), ]
  formula <- reformulate(c("0", "group", covariates, "offset(log(size))"), "y")
  fit <- glm(formula, family, used, control = glm.control(1e-13, 100))
  fit <- update(fit, start = coef(fit))

  standardised <- function(level, coefficients) {
    fit$coefficients <- coefficients
    sum(predict(fit, transform(rows[is_predicted, ], group = level), type = "response")) / sum(rows$size)
  }
  gradient <- function(f) sapply(seq_along(coef(fit)), function(k) {
    h <- 1e-6 * (seq_along(coef(fit)) == k)
    (f(coef(fit) + h) - f(coef(fit) - h)) / 2e-6
  })
  row <- function(table, group, f, back) {
    e <- errors(fit, used, gradient(f), cluster)
    ends <- back(f(coef(fit)) + c(0, -1, 1) * qt(0.975, e[2]) * e[1])
    p <- if (table == "ratios") 2 * pt(-abs(f(coef(fit))) / e[1], e[2]) else NA
    data.frame(unit, cluster, table, concept, group, adjusted, estimate = ends[1], ci_low = ends[2], ci_high = ends[3],
               p_value = p)
  }
  do.call(rbind, lapply(sort(unique(used$group)), function(level) {
    rate <- row("rates", level, function(b) family$linkfun(standardised(level, b)), family$linkinv)
    if (level == "A") return(rate)
    rbind(rate, row("ratios", level, function(b) unname(b[paste0("group", level)] - b["groupA"]), exp),
          row("differences", level, function(b) standardised(level, b) - standardised("A", b), identity))
  }))
}

cases <- expand.grid(adjusted = c(FALSE, TRUE), concept = terms$concept, cluster = c("patient", "patient+author"),
                     unit = c("note", "word", "patient"), stringsAsFactors = FALSE)
expected <- do.call(rbind, Map(values, cases$unit, cases$cluster, cases$concept, cases$adjusted))
expected$q_value <- ave(expected$p_value, expected[c("unit", "cluster", "adjusted")], FUN = function(p) p.adjust(p, "BH"))
numbers <- c("estimate", "ci_low", "ci_high", "p_value", "q_value")
expected[numbers] <- signif(expected[numbers], 9)
write.csv(expected, "expected.csv", row.names = FALSE, quote = FALSE, na = "")

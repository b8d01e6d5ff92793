# Writes stems.csv, pmi.csv and auc.csv from notes.csv and patients.csv. Run it in this folder.
# It follows Egleston et al. (Biometrics, 2021) one pair at a time, and uses none of notestat's closed forms.

suppressPackageStartupMessages({
  library(tm)
  library(SnowballC)
  library(sandwich)
  library(pROC)
})

VOCAB_SIZE <- 40
WINDOW <- 2
# tm's copy of Snowball's list lacks "will". The paper keeps the negations.
STOP_WORDS <- setdiff(c(stopwords("english"), "will"), c("no", "not", "nor"))

notes <- read.csv("notes.csv")
patients <- read.csv("patients.csv")

# Tokens ----

stems_of <- function(text) {
  words <- scan_tokenizer(removePunctuation(removeNumbers(tolower(text))))
  wordStem(words[!words %in% STOP_WORDS], language = "english")
}
stems <- lapply(notes$text, stems_of)

tokens <- data.frame(patient_id = rep(notes$patient_id, lengths(stems)), word = unlist(stems))
n_tokens <- table(tokens$word)
n_patients <- table(unique(tokens)$word)
stem_counts <- data.frame(word = names(n_tokens), n_tokens = c(n_tokens), n_patients = c(n_patients))
stem_counts <- stem_counts[order(-stem_counts$n_tokens, stem_counts$word, method = "radix"), ]
write.csv(stem_counts, "stems.csv", row.names = FALSE, quote = FALSE)

# Ordered pairs: the paper's set D = 1 ----

vocabulary <- head(stem_counts$word, VOCAB_SIZE)

pairs_of <- function(patient_id, words) {
  words <- words[words %in% vocabulary]
  places <- expand.grid(i = seq_along(words), j = seq_along(words))
  places <- places[places$i != places$j & abs(places$i - places$j) <= WINDOW, ]
  data.frame(patient_id = rep(patient_id, nrow(places)), word = words[places$i], context = words[places$j])
}
all_pairs <- do.call(rbind, Map(pairs_of, notes$patient_id, stems))
label <- patients$label[match(all_pairs$patient_id, patients$patient_id)]
pairs_by_group <- list(all = all_pairs, case = all_pairs[label == 1, ], control = all_pairs[label == 0, ])

# The two regressions ----

# glm reports the weights of its last step but one, so it is run again from its own solution.
fit_logistic <- function(formula, rows) {
  control <- glm.control(epsilon = 1e-13, maxit = 100)
  first <- glm(formula, binomial, rows, control = control)
  glm(formula, binomial, rows, start = coef(first), control = control)
}

fit_both <- function(rows) {
  conditional <- fit_logistic(y ~ x, rows)
  marginal <- fit_logistic(y ~ 1, rows)
  p <- plogis(sum(coef(conditional))) # P(word | context)
  q <- plogis(sum(coef(marginal))) # P(word)
  list(conditional = conditional, marginal = marginal, p = p, q = q, pmi = log(p / q))
}

# The delta method on the two fits' stacked sandwich, with no small-sample factor.
sandwich_se <- function(fits, gradient, clusters) {
  scores <- rowsum(cbind(estfun(fits$conditional), estfun(fits$marginal)), clusters)
  bread <- matrix(0, 3, 3)
  bread[1:2, 1:2] <- vcov(fits$conditional)
  bread[3, 3] <- vcov(fits$marginal)
  sqrt(drop(gradient %*% bread %*% crossprod(scores) %*% bread %*% gradient))
}

jackknife_se <- function(rows) {
  without_each <- sapply(unique(rows$patient_id), function(id) fit_both(rows[rows$patient_id != id, ])$pmi)
  K <- length(without_each)
  sqrt((K - 1) / K * sum((without_each - mean(without_each))^2))
}

estimate <- function(group, word, context) {
  pairs <- pairs_by_group[[group]]
  rows <- data.frame(patient_id = pairs$patient_id, y = +(pairs$word == word), x = +(pairs$context == context))
  fits <- fit_both(rows)
  pmi_gradient <- c(1 - fits$p, 1 - fits$p, fits$q - 1)
  prob_gradient <- fits$p * (1 - fits$p) * c(1, 1, 0)

  n_k <- table(rows$patient_id[rows$y == 1 & rows$x == 1])
  eff_patients <- sum(n_k)^2 / sum(n_k^2)
  se_jackknife <- if (length(n_k) > 1) jackknife_se(rows) else NA
  half_width <- qt(0.975, eff_patients) * se_jackknife
  data.frame(
    group, word, context,
    n_pairs = sum(n_k),
    n_patients = length(n_k),
    eff_patients,
    pmi = fits$pmi,
    se_naive = sandwich_se(fits, pmi_gradient, seq_len(nrow(rows))),
    se_cluster = sandwich_se(fits, pmi_gradient, rows$patient_id),
    se_jackknife,
    ci_low = fits$pmi - half_width,
    ci_high = fits$pmi + half_width,
    prob = fits$p,
    prob_se = sandwich_se(fits, prob_gradient, rows$patient_id)
  )
}

chosen <- read.table(header = TRUE, text = "
  group   word      context
  all     chest     pain
  all     pain      chest
  all     pain      pain
  all     diabet    diabet
  all     diabet    type
  all     no        chest
  all     no        ulcer
  all     blood     test
  all     blood     diabet
  all     diabet    pain
  all     metformin increas
  all     ulcer     ulcer
  case    chest     pain
  case    diabet    type
  control chest     pain
  control diabet    type
")
estimates <- do.call(rbind, Map(estimate, chosen$group, chosen$word, chosen$context))
write.csv(estimates, "pmi.csv", row.names = FALSE, quote = FALSE, na = "")

# The AUC, with DeLong's variance ----

curve_of <- function(score) roc(patients$label, patients[[score]], levels = c(0, 1), direction = "<")

# pROC's own interval is symmetric. notestat takes the same variance to the logit scale.
auc_of <- function(score) {
  curve <- curve_of(score)
  area <- as.numeric(auc(curve))
  logit_se <- sqrt(var(curve, method = "delong")) / (area * (1 - area))
  interval <- plogis(qlogis(area) + qnorm(c(0.025, 0.975)) * logit_se)
  data.frame(score, value = area, ci_low = interval[1], ci_high = interval[2], p_value = NA)
}

test <- roc.test(curve_of("strong"), curve_of("weak"), method = "delong", paired = TRUE)
difference <- data.frame(
  score = "strong minus weak",
  value = test$estimate[[1]] - test$estimate[[2]],
  ci_low = test$conf.int[1],
  ci_high = test$conf.int[2],
  p_value = test$p.value
)
write.csv(rbind(auc_of("strong"), auc_of("weak"), difference), "auc.csv", row.names = FALSE, quote = FALSE, na = "")

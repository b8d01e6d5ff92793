# Invents the study in this folder. Nobody in it is real.
set.seed(14)
n <- 90
cohort <- data.frame(
  patient_id = sprintf("p%02d", 1:n),
  group = rep(c("A", "B", "C"), c(42, 30, 18)),
  age = round(rnorm(n, 55, 14)),
  insurance = sample(c("medicaid", "medicare", "private"), n, replace = TRUE)
)
patient <- rep(1:n, 1 + rnbinom(n, size = 1.5, mu = 4))
m <- length(patient)
author <- ifelse(runif(m) < 0.5, sample(12, n, replace = TRUE)[patient], sample(12, m, replace = TRUE))
note_type <- sample(c("progress", "nursing", "discharge"), m, replace = TRUE, prob = c(5, 3, 1))
group <- cohort$group[patient]
habit <- rnorm(n, 0, 0.5)[patient] + rnorm(12, 0, 0.4)[author] + (cohort$age[patient] - 55) / 40

# No discharge note has the second concept, and nobody in C has the third.
said <- cbind(
  rpois(m, exp(-1.5 + 0.6 * (group == "B") + habit)),
  rpois(m, exp(-2.2 + habit) * (note_type != "discharge")),
  rpois(m, exp(-2.6 + habit) * (group != "C"))
)
sentences <- c("Seems hostile.", "Looks disheveled.", "Is a poor historian.")
text <- sapply(1:m, function(i) {
  paste(sample(c(rep(sentences, said[i, ]), rep("Slept well.", sample(3, 1)))), collapse = " ")
})
notes <- data.frame(
  patient_id = cohort$patient_id[patient],
  date = as.Date("2021-01-01") + sample(0:729, m, replace = TRUE),
  author_id = paste0("a", author),
  note_type = note_type,
  text = text
)
terms <- data.frame(concept = c("hostile", "appearance", "historian"), term = c("hostile", "disheveled", "poor historian"))
for (name in c("cohort", "notes", "terms")) write.csv(get(name), paste0(name, ".csv"), row.names = FALSE, quote = FALSE)

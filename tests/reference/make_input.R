# Writes notes.csv and patients.csv: 48 invented patients. Run it in this folder.

set.seed(1)

sentences <- c(
  "Type 2 diabetes, poorly controlled.",
  "HbA1c of 8.4%; metformin was increased.",
  "Diabetes education and diabetic diet were discussed.",
  "Numbness in both feet, no ulcers.",
  "Blood pressure 142/90, s/p medication change.",
  "No chest pain, nor shortness of breath.",
  "Chest pain on exertion; pain resolves with rest.",
  "She doesn't smoke and is not drinking.",
  "PAIN IN THE LEFT KNEE (bilateral last year).",
  "Paternal history of diabetes,hypertension.",
  "Will follow-up at a 3-month interval.",
  "Blood tests were reviewed: values are normal.",
  "The patient's cough is improving, generally.",
  "Musculoskeletal examination was unremarkable."
)
is_about_diabetes <- seq_along(sentences) <= 4

patients <- data.frame(patient_id = sprintf("p%02d", 1:48), label = rep(c(1, 0, 0), 16))

# Each patient has habits of their own, so that clustering matters.
notes_of <- function(patient_id, label) {
  habits <- rgamma(length(sentences), shape = 0.8) * ifelse(is_about_diabetes & label == 1, 3, 1)
  one_note <- function() paste(sample(sentences, sample(2:6, 1), replace = TRUE, prob = habits), collapse = " ")
  data.frame(patient_id, text = replicate(sample(1:5, 1), one_note()))
}
notes <- do.call(rbind, Map(notes_of, patients$patient_id[1:46], patients$label[1:46]))

odd_notes <- data.frame(
  patient_id = c("p01", "p02", "p47", "p48"),
  text = c(
    "Ulcers chest ulcers chest.", # a pair that one patient has
    "",
    "Pain.", # a patient with a word, and no pair
    "Of the 42." # a patient with no word
  )
)
write.csv(rbind(notes, odd_notes), "notes.csv", row.names = FALSE)

# Two scores for the AUC, rounded so that they have ties.
patients$strong <- round(rnorm(48, mean = 1.5 * patients$label), 1)
patients$weak <- round(patients$strong + rnorm(48, sd = 2))
write.csv(patients, "patients.csv", row.names = FALSE)

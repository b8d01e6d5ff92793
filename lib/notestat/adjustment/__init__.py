"""Making groups of patients alike in their covariates, by weights, and showing how alike they are."""

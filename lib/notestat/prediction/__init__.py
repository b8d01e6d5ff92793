"""Patient scores and the models that predict a diagnosis from them."""

"""The networks, in torch, and pretrained encoders. Both are extras, so this is imported only on use."""

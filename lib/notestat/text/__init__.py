"""Notes to tokens: the two presets, stemming and anchors."""

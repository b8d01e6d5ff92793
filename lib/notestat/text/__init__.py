"""Notes to tokens: markup, the two presets, stemming, excluded words and anchors."""

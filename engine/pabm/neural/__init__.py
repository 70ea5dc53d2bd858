"""The neural pathway: features, the multimodal net and its training."""

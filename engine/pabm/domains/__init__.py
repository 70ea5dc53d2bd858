"""All that differs between outbreaks, markets, attention and a domain of the user's own."""

"""The symbolic pathway: meta, state and entity agents, on rules or a language model."""

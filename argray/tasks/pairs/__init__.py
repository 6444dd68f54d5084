"""Which sentence a reply answers: the built-in ranker and the pair model."""

"""Tables and plots, which a page shows and writes as files beside it."""

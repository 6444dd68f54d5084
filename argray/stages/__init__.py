"""The steps from messages to results, each a function from tables to a table. None of them knows of Ray."""

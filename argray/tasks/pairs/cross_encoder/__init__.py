"""The paper's model, its inputs and its losses."""

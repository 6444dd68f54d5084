"""Whether a conclusion is valid and novel, given its premise."""

"""The model that answers a researcher's codebook for each link."""

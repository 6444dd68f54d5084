"""All that knows an earlier format. A folder is brought up to date as it is opened."""

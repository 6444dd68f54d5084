"""The two papers' tables: their rows and claims, the trials behind them, and the verdicts."""

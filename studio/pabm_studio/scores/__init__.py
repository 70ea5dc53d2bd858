"""The Scores view: a backtest of the open dataset."""

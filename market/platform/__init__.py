"""A platform: public scores, the reviews behind them, and the sellers' books."""

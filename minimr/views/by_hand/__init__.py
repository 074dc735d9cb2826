"""Tracing a run by hand: exercises, their variants, and the view in which to practise them."""

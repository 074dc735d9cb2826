"""A course in nbgrader: generating, collecting, grading, and getting the marks back out."""

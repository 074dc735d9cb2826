"""What an instructor gives to students: the handout and the static site."""

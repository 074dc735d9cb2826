"""One submission, from its files to its graded notebooks. No gradebook is touched here."""

"""`find` and `transfer`, which compare sound with sound."""

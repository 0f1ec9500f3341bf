"""The rules of learning, one to a file. `rule.py` says what each must do."""

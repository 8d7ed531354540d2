"""What every package needs: array types, errors, compiling, intervals and random draws."""

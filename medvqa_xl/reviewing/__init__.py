"""`medvqa-xl review`: translations go out in a spreadsheet, and verdicts come back."""

"""What outcomes mean: verdicts, changes between releases, reports and recording."""

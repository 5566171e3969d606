"""What every layer needs: errors, settings, threads and safe files."""

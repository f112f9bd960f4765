"""What long work needs: worker processes, time limits and progress bars."""

"""What every layer needs: records, errors, files, prompts and the resumable job. It imports nothing of ours."""

"""From files of reviews to a labelled, split corpus."""

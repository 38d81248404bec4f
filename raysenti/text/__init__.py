"""Plain text, words, hashes and the tokenizers built on them."""

"""The light stance model: small networks on words and on the sentence vectors that linking has made."""

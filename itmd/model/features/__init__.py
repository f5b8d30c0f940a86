"""From a message's term counts to weighted vectors, and how alike two vectors are.

`tfidf` measures how rare each term is, and `vectors` weighs a message's terms by that. `recent` picks the labels that
are kept as examples. `similarity` and `kmeans` compare and cluster vectors.
"""

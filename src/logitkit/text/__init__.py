"""From documents to a sparse matrix of terms.

A token is a word or a character; a term is a run of tokens that has a column. Documents are split
into tokens (`splitting`) that are numbered (`corpus`); from there on all is integers: choosing
the terms (`learning`), finding them (`vocabulary`) and filling the matrix (`counting`).
"""

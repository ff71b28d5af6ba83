"""What a run gives, in memory, as a picture and as a folder.

`folder` makes room for a result, `writer` writes it, and `loading` reads it back.
"""

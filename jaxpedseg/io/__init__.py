"""Everything that touches a file, a camera or a network. Import from the module that you need.

In: `reader` opens any input as a `source.Source`; `boxes` and `params` read the other inputs.
Out: `folder` makes room for a result, `writer` writes it, and `loading` reads it back.
"""

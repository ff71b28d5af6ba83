"""Rendered people with exact masks and joints, for the views that photos seldom show.

Bodies come from Anny (NAVER, Apache-2.0; MakeHuman's assets, CC0), motions from the CMU Graphics
Lab Motion Capture Database (mocap.cs.cmu.edu, funded by NSF EIA-0196217) and some cloth from the
photos of Clothing Co-Parsing. Needs anny, numba, opencv-python-headless and scipy.

Space is in metres with y up. At rest a person faces +z, and their left is +x.
"""

"""The 68 points of dlib and OpenFace, as the landmark network numbers them."""

JAW = (127, 234, 93, 132, 58, 172, 150, 176, 152, 400, 379, 397, 288, 361, 323, 454, 356)
BROWS = (70, 63, 105, 66, 107, 336, 296, 334, 293, 300)
NOSE = (168, 197, 5, 4, 75, 97, 2, 326, 305)
RIGHT_EYE = (33, 160, 158, 133, 153, 144)
"""From the outer corner over the upper lid to the inner corner, and back."""
LEFT_EYE = (362, 385, 387, 263, 373, 380)
"""From the inner corner."""
OUTER_LIPS = (61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181)
INNER_LIPS = (78, 82, 13, 312, 308, 317, 14, 87)
POINTS_68 = (*JAW, *BROWS, *NOSE, *RIGHT_EYE, *LEFT_EYE, *OUTER_LIPS, *INNER_LIPS)

"""The improved DeepSORT: one core, used on boxes in a picture and on pieces along a lane."""

"""Model-written chatter for the off-topic noise, so that no row borrows from another."""

import random

_SENTENCES = (
    "Sorry for the formatting, I am typing this on my phone.",
    "My neighbour has been practising the same four bars on the trumpet since breakfast.",
    "I finally got the sourdough to rise after moving the jar to the top of the fridge.",
    "Does anyone know how to get candle wax out of a wool rug?",
    "The train was twenty minutes late again, so I had time to finish the crossword.",
    "We repainted the hallway last weekend and it already looks too yellow.",
    "My cat just walked across the keyboard and closed half of my tabs.",
    "It has rained here for nine days in a row, and the shed door has swollen shut.",
    "I still have not seen the last season, so please do not tell me how it ends.",
    "Someone at the office keeps leaving one spoonful of yoghurt in the tub.",
    "The left pedal of my bicycle clicks on every turn, but only uphill.",
    "I ordered a blue kettle and they sent me two green ones.",
    "My aunt is visiting on Thursday and wants to see the lighthouse.",
    "The tomatoes did well this year, though the slugs had all of the lettuce.",
    "I tried to learn juggling over the holidays and broke a lamp.",
    "There is a pigeon on my balcony that seems to be building a nest out of cable ties.",
    "Our quiz team came fourth because nobody could name the capital of Suriname.",
    "I found my old headphones in a coat that I had not worn since March.",
    "The soup needed more salt, and probably another hour on the stove.",
    "If I stop replying, it is because the battery is at three percent.",
    "We got to the campsite after dark and put the tent up inside out.",
    "The jigsaw on the kitchen table is missing exactly one piece of sky.",
    "Thanks for the birthday wishes in the other thread, by the way.",
    "I have been meaning to fix the squeaky stair for about six years.",
)


def aside(words: float, rng: random.Random, backwards: bool) -> str:
    """Return an off-topic paragraph of about this many words, in which no sentence repeats."""
    sentences = []
    for sentence in rng.sample(_SENTENCES, len(_SENTENCES))[:: -1 if backwards else 1]:
        sentences.append(sentence)
        words -= len(sentence.split())
        if words <= 0:
            break
    return " ".join(sentences)

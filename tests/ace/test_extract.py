from argray.ace.extract import extract

CONTEXT = "My cat sleeps all day. Income tax is far too high.\nThe trains never run on time."


def test_each_argument_finds_its_own_block(embedder):
    asked = [("Taxes should be cut", CONTEXT), ("Anything", ""), ("The railway is always late", CONTEXT)]
    tax, empty, railway = extract(embedder, asked, block_tokens=8)
    assert tax.blocks.text(tax.similarities.argmax()) == "Income tax is far too high.\n"
    assert railway.blocks.text(railway.similarities.argmax()) == "The trains never run on time."
    assert tax.blocks.tokens == [6, 7, 7]
    assert empty.blocks.spans == []

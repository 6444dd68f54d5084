# The meaning of each column of a deposit, by table. Those under `any` mean the same in every table.
any:
  thread_id: The thread's number in this deposit.
  parent_id: The number of the message that it answers, which may not be in the data.
  message_id: The message's number.
  link_id: The link's number.
  claim_id: The claim's id, as in claims.
  score: The message's votes or likes.
  deltas: The awards that it won on r/changemyview for changing someone's view.
messages:
  id: The message's number in this deposit.
  kind: Whether it opens a thread or answers a message.
  author: The author's number in this deposit.
  created: The month in which it was written, in UTC.
  community: The subreddit, list, category or channel.
  parent_source: Whether the forum gave the parent, or it was taken from a quote or the opening post.
  thread_language: The ISO 639 code of the thread's language.
comments:
  id: The comment's number, as in messages.
  depth: 1 if it answers the post, 2 if it answers such a comment, and so on. Empty if an ancestor is missing.
  words: Its own words, without quotes.
  paragraphs: Its own paragraphs. Each has a link if the parent is in the data.
  agree: How many of its links the model calls agree.
  disagree: How many of its links the model calls disagree.
  neutral: How many of its links the model calls neutral.
  quoted: How many of its links follow a quote.
  sentence: How many of its links answer one sentence.
links:
  id: The link's number in this deposit. A link is one paragraph of a comment, with what it answers.
  comment_id: The number of the comment that holds the paragraph.
  parent_kind: Whether it answers a post or a comment.
  sentence_id: A number for the parent's sentence that the paragraph most likely answers.
  candidates: How many sentences the parent has.
  probability: The model's probability that it answers that sentence.
  scope: Whether it answers that sentence, the message as a whole, or nothing that the parent says.
  confidence: The model's probability that the scope is right, and the sentence too where it answers one.
  source: Whether the sentence is known from the commenter's quote, was chosen by the model, or is none.
  stance: The model's stance of the paragraph towards what it answers.
  p_agree: The model's probability of agree.
  p_disagree: The model's probability of disagree.
codes:
  code: A code of the researcher's codebook.
  answer: The model's answer.
  probability: The model's probability of that answer.
arguments:
  validity: The model's probability that the message's conclusion follows from its premise.
  novelty: The model's probability that the conclusion adds to the premise.
claims:
  id: The claim's id, as in the index. Its words are left out.
  sentences: The sentences that make it.
  threads: The threads in which it is made.
  authors: The people who make it. A message with no author counts as a person.
  replies: The people who answer it.
  agree: How many of them the model calls agree.
  disagree: How many of them the model calls disagree.
  denial_id: The claim that denies it.
  given: 1 if the researcher gave the claim, and 0 if it was found.
members:
  probability: The model's probability that a sentence of the message makes the claim.
answers:
  comment_id: The number of the comment that answers the claim.
  stance: The model's stance of that comment towards the claim.
audit:
  stratum: The group within which links had the same chance of being labelled.
  weight: What the link counts for. It is 1, or its part of its comment if each comment counts once.
labels: {}

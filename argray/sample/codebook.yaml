concession:
  question: Does the paragraph grant the point of the passage that it answers?
  answers:
    agrees: It accepts or backs the point, and objects to nothing.
    concedes: It accepts a part of the point, and goes on to object.
    holds: It grants nothing. It objects, answers a question or turns to something else.
attack:
  question: Does the paragraph belittle the person whom it answers?
  answers:
    yes: It insults or mocks that person, or accuses them of bad faith, stupidity or bad character.
    no: It does not. An attack on a view or on other people does not count, nor does a bare verdict.
experience:
  question: Does the paragraph draw on the writer's own life?
  answers:
    yes: It tells of something that the writer, or someone close to them, is, did or went through.
    no: It does not. An opinion does not count, nor does a remark about this conversation.

# The sources that are recognised with no flag. The first that fits a file reads it.
# `argray.corpus.declarations.Declaration` says what each key means.

- name: Reddit API listing
  has: kind data
  records: (kind == 'Listing' && data.children) || data
  when: match(_outer.kind, '^(t\d|more)$') && _outer.data
  replies: replies
  id: id
  parent: parent_id
  thread: link_id
  is-post: _outer.kind == 't3'
  text: selftext || body || crosspost_parent_list[0].selftext
  title: title
  author: author
  created: created_utc
  score: score
  community: subreddit
  drop:
    more_stubs: _outer.kind == 'more'
    other_kind: _outer.kind != 't1' && _outer.kind != 't3'
  markup: markdown
  unique-ids: true
  reddit-ids: true

# A post is known by its topic and number, as in its address, since replies and quotes name those.
- name: Discourse
  has: post_number raw|cooked
  when: post_number
  id: post_number
  parent: reply_to_post_number
  prefix: concat(topic_id || _outer._outer.id || _outer.id, '/')
  thread: topic_id || _outer._outer.id || _outer.id
  is-post: count(post_number) == `1`
  text: raw
  html: cooked
  title: topic_title || title || _outer._outer.title || _outer.title
  author: username || user_id
  aliases: name
  created: created_at
  score: like_count || (type(actions_summary) == 'array' && (actions_summary[?id == `2`].count | [0] || `0`))
  community: category_name || category || category_id
  thread-size: _outer.stream && length(_outer.stream)
  drop:
    other_kind: count(post_type) == `3`
    whisper: count(post_type) == `4`
    deleted: is_true(user_deleted)
    removed: is_true(hidden) || (deleted_at && match(to_string(deleted_at), '^"?\d'))
  markup: markdown

- name: Hacker News
  has: [id by time type|parent|kids, id|objectID created_at_i]
  when: (id || objectID) && (time || created_at_i || type || text || title)
  replies: [children, kids, comments, replies, options]
  id: id || objectID
  parent: parent || parent_id || poll || ((_outer.time || _outer.created_at_i) && _outer.id)
  thread: story_id
  text: text || comment_text || story_text
  title: title
  author: by || author
  created: time || created_at_i
  score: score || points
  drop:
    deleted: is_true(deleted) && !text
  markup: html

- name: Stack Exchange posts
  has: [Id Body PostTypeId, Id Body CreationDate OwnerUserId]
  when: Id
  id: Id
  parent: ParentId
  thread: count(ParentId) > `0` && ParentId
  text: Body
  title: Title
  author: OwnerUserId || OwnerDisplayName
  created: CreationDate
  score: Score
  community: Site
  drop:
    other_kind: count(PostTypeId) > `2`
  markup: html

- name: Stack Exchange comments
  has: Id PostId Text CreationDate UserId|UserDisplayName|Score !parent_id !PostHistoryTypeId
  when: Id
  id: concat('comment-', Id)
  parent: PostId
  text: Text
  author: UserId || UserDisplayName
  created: CreationDate
  score: Score
  community: Site
  markup: markdown

- name: yt-dlp
  has: [id title extractor|extractor_key|webpage_url !parent_id !text]
  records: entries
  when: id && _type != 'playlist' && !entries && (title || parent || text)
  replies: comments
  id: id
  parent: (parent != 'root' && parent) || (!title && _outer.id)
  thread: "!title && _outer.id"
  text: text || description
  title: title
  author: author || uploader_id || uploader
  aliases: [author_id, uploader, channel]
  created: timestamp
  score: like_count
  community: channel || uploader || _outer.channel || _outer.uploader
  markup: plain

- name: YouTube API
  has: authorDisplayName textDisplay|textOriginal
  when: id && (snippet.textOriginal || snippet.textDisplay)
  id: id
  parent: snippet.parentId
  thread: snippet.parentId
  text: snippet.textOriginal
  html: snippet.textDisplay
  author: match(snippet.authorDisplayName, '^@(.+)') || snippet.authorChannelId.value || snippet.authorDisplayName
  aliases: snippet.authorDisplayName
  created: snippet.publishedAt
  score: snippet.likeCount
  community: snippet.videoId
  markup: plain
  unique-ids: true

# The AppView's threads, feeds and searches, a repository's records, and Jetstream's events.
- name: Bluesky
  has: [uri record|value author|cid, did commit]
  when: (uri || commit.rkey) && type((record || value || commit.record).text) == 'string'
  replies: replies
  id: uri || concat('at://', did, '/app.bsky.feed.post/', commit.rkey)
  parent: (record || value || commit.record).reply.parent.uri
  thread: (record || value || commit.record).reply.root.uri
  text: (record || value || commit.record).text
  author: (author.handle != 'handle.invalid' && author.handle) || did || match(uri, '^at://([^/]+)')
  aliases: [author.displayName, author.display_name, author.did, "match(author.handle, '^(.+)\\.bsky\\.social$')"]
  created: (record || value || commit.record) | createdAt || created_at
  score: likeCount || like_count
  markup: plain
  unique-ids: true

- name: Bluesky, flattened
  has: uri text reply|reply_to|reply_parent|parent_uri|reply_parent_uri|createdAt !id !parent_id
  when: match(uri, '^at://')
  id: uri
  parent: reply.parent.uri || reply_to || reply_parent || parent_uri || reply_parent_uri || reply_to_uri || parent
  thread: reply.root.uri || reply_root || root_uri || reply_root_uri
  text: text
  author: author.handle || author_handle || handle || author || match(uri, '^at://([^/]+)')
  aliases: [author.displayName, author_display_name, display_name]
  created: createdAt || created_at
  score: likeCount || like_count
  markup: plain
  unique-ids: true

- name: Mastodon
  has: id account content in_reply_to_id
  when: id && account && type(content) == 'string'
  replies: [replies, descendants, ancestors, context]
  id: id
  parent: in_reply_to_id
  html: content
  title: spoiler_text
  author: account.acct || account.username || account.id || match(account, 'acct\W+([\w.@-]+)') || account
  aliases: [account.display_name, account.username, "match(account, 'display_name\\W+([^,]*\\w)')"]
  mentioned: mentions[].[acct, username]
  created: created_at
  score: favourites_count
  drop:
    repost: reblog.id
  unique-ids: true

# The `outbox.json` of a Mastodon account's archive.
- name: ActivityPub
  has: id attributedTo content inReplyTo
  when: id && attributedTo && type(content) == 'string'
  id: id
  parent: inReplyTo
  html: content
  title: summary
  author: attributedTo
  aliases: match(attributedTo, '[^/@]+$')
  mentioned: tag[?type == 'Mention'].[href, name, match(name, '[^@]+')]
  created: published
  unique-ids: true

- name: X, from twarc-csv
  has: id text referenced_tweets.replied_to.id
  id: id
  parent: '"referenced_tweets.replied_to.id"'
  thread: conversation_id
  text: with_line_breaks(text)
  author: '"author.username" || author_id'
  aliases: '"author.name"'
  created: created_at
  score: '"public_metrics.like_count"'
  drop:
    repost: 'count("referenced_tweets.retweeted.id")'
  markup: tweet
  unique-ids: true

- name: X
  has:
    - id text referenced_tweets|edit_history_tweet_ids !parent_id
    - id text conversation_id public_metrics !parent_id
  records: data
  when: id && text
  embedded:
    - referenced_tweets[?type == 'replied_to']
    - by_id(_top.includes.tweets, referenced_tweets[?type == 'replied_to'].id | [0])
  id: id
  # pandas saves a list as its text.
  parent: >-
    (referenced_tweets[?type == 'replied_to'].id | [0]) || in_reply_to_status_id
    || match(match(referenced_tweets, '[^{<]*replied_to[^}>]*'), '\d+')
  thread: conversation_id
  text: note_tweet.text || text
  author: author.username || by_id(_top.includes.users, author_id).username || username || author_id
  aliases: [author.name, "by_id(_top.includes.users, author_id).name"]
  mentioned: entities.mentions[].[username, name]
  created: created_at
  score: public_metrics.like_count
  drop:
    repost: referenced_tweets[?type == 'retweeted'] || match(referenced_tweets, 'retweeted')
  markup: tweet
  unique-ids: true

- name: X, from API 1.1
  has: id_str in_reply_to_status_id_str full_text|text
  when: id_str && (full_text || text)
  id: id_str
  parent: in_reply_to_status_id_str
  text: extended_tweet.full_text || full_text || text
  author: user.screen_name || screen_name
  aliases: user.name
  mentioned: entities.user_mentions[].[screen_name, name]
  created: created_at
  score: favorite_count
  drop:
    repost: retweeted_status.id_str
  markup: tweet
  unique-ids: true

# A private chat has the id and the name of the other person. An id with `@` is hidden, as an address is.
- name: Telegram
  has: id type date text from|from_id|actor|actor_id|text_entities !parent_id
  records: [messages, chats.list, left_chats.list]
  when: id && date && type
  id: id
  parent: "!reply_to_peer_id && reply_to_message_id"
  prefix: concat(match(_outer.type, 'personal|saved|bot_chat') && '@' || '', _outer.id || _outer.name, '/') || ''
  text: text
  author: from_id || from
  aliases: from
  mentioned: >-
    [text[?type == 'mention_name'].[concat('user', user_id), text], members[*].[@],
    [[forwarded_from], [author], [actor_id, actor], [_outer.type == 'personal_chat' && _outer.name]]][]
  created: date_unixtime || date
  score: reactions && sum(reactions[].count || `[]`)
  community: match(_outer.type, 'group|channel') && _outer.name
  drop:
    service: type == 'service'
  markup: plain
  chat: true
  unique-ids: true

# Pins, forwards and announcements have a reference too, so only a reply's is its parent.
- name: Discord
  has:
    - id content author timestamp timestampEdited|isPinned|reference !parent_id
    - id content author timestamp type channel_id|mentions|message_reference !parent_id
    - guild channel messages
  records: messages
  when: id && author && timestamp
  embedded: referenced_message
  id: id
  parent: >-
    (!type || contains(`["Reply", "19", "Default", "0"]`, to_string(type))) && reference.type != 'Forward'
    && (type != 'Default' || !reference.channelId || reference.channelId == _outer.channel.id)
    && type != `0` && (reference.messageId || message_reference.message_id)
  text: content
  author: (author.discriminator > '0000' && author.id) || author.username || author.name || author.id
  aliases: [author.id, author.name, author.username, author.nickname, author.global_name, member.nick]
  mentioned: >-
    [mentions, reactions[].users][][]
    .[(discriminator > '0000' && id) || username || name, id, username, name, nickname, global_name]
  created: timestamp
  score: reactions && sum(reactions[].count || `[]`)
  community: "!match(_outer.channel.type, '^Direct') && (_outer.channel.name || channel_id)"
  drop:
    service: type && !match(to_string(type), '^(Default|Reply|0|19|20|23|\w+Command)$')
  markup: chat
  chat: true
  unique-ids: true

# An export has a folder for each channel. That of a group's direct messages is named after its members.
- name: Slack
  has: ts text type|thread_ts|client_msg_id user|bot_id|subtype !id !parent_id
  when: ts && (type || text)
  replies: [replies, thread_replies]
  embedded: root
  id: ts
  parent: thread_ts
  prefix: concat(match(_folder, '^mpdm-') && '@' || '', _folder, '/') || ''
  text: text
  author: user || username || bot_id
  aliases: [user_profile.real_name, user_profile.display_name, user_profile.name]
  created: ts
  score: reactions && sum(reactions[].count || `[]`)
  community: "!match(_folder, '^mpdm-') && (_folder || channel.name || channel)"
  drop:
    deleted: subtype == 'tombstone'
    service: subtype && !match(subtype, '_broadcast$|^(?:bot_message|me_message|file_share|file_comment)$')
  markup: chat
  users-file: users.json
  users: "[].[id, name, real_name, profile.real_name, profile.display_name]"
  chat: true

# A comment comes with a copy of its post, but not with the name of that post's author.
- name: Lemmy
  has: post creator community|comment
  when: post.id && (post.name || post.title || comment.path)
  embedded: "comment && {post: post, community: community, creator: by_id(_top.comments[].creator, post.creator_id)}"
  id: comment.id || concat('post-', post.id)
  parent: comment && (match(comment.path, '\.(\d+)\.\d+$') || concat('post-', post.id))
  thread: concat('post-', post.id)
  text: (comment || post) | content || body
  title: "!comment && (post.name || post.title)"
  author: >-
    (creator.local == `false` && concat(creator.name, '@', match(creator.actor_id || creator.ap_id, '//([^/]+)')))
    || creator.name || (comment || post).creator_id
  aliases: [creator.name, creator.display_name, "concat(creator.name, '@', match(creator.actor_id || creator.ap_id, '//([^/]+)'))"]
  created: (comment || post) | published || published_at
  score: counts.score || (comment || post).score
  community: community.name
  drop:
    deleted: (comment || post).deleted
    removed: (comment || post).removed
  markup: markdown

- name: 4chan
  has: no resto time
  when: no && time
  replies: last_replies
  id: no
  thread: (count(resto) > `0` && resto) || no
  html: com
  title: sub
  author: trip || (name != 'Anonymous' && name) || id
  aliases: name != 'Anonymous' && name
  created: time
  community: board
  reply-links: true

- name: 4CAT
  has: thread_id id body subject timestamp board|image_file|image_md5 !parent_id !parent !reply_to
  when: id
  id: id
  thread: thread_id
  text: body
  title: subject
  author: author != 'Anonymous' && author
  created: unix_timestamp || timestamp
  community: board
  reply-links: true

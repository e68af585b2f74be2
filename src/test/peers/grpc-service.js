// One bidirectional method. Its messages are plain text, so no schema has to be compiled.
export const service = {
  talk: {
    path: '/chat.Chat/Talk',
    requestStream: true,
    responseStream: true,
    requestSerialize: Buffer.from,
    requestDeserialize: String,
    responseSerialize: Buffer.from,
    responseDeserialize: String,
  },
};

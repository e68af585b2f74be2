/** Finds the messages in a guarded reply, and has each pass the reply gate. */
@NullMarked
package dev.toolgate.proxy.reply;

import org.jspecify.annotations.NullMarked;

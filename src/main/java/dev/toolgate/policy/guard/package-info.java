/** ToolGuards, compiled: arguments, resources, prompts, pins and rate limits. */
@NullMarked
package dev.toolgate.policy.guard;

import org.jspecify.annotations.NullMarked;

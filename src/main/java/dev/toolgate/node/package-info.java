/** The gateway on a Kubernetes node: finds the enrolled Pods there, and keeps the rules that hold them in step. */
@NullMarked
package dev.toolgate.node;

import org.jspecify.annotations.NullMarked;

package dev.toolgate.expression;

/** Where in a policy an expression stands, which decides the variables it has. */
public enum Place {
    /** The request, the Pod, the profile, the rule and the inputs. */
    COMMON,
    /** Also the token and the header that it goes into. */
    CREDENTIAL,
    /** Also what became of the request. */
    AUDIT
}

<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta>
    <task>
      <size>7</size>
      <mode>interpolation</mode>
      <start_frame>4</start_frame>
      <stop_frame>22</stop_frame>
      <frame_filter>step=3</frame_filter>
      <labels>
        <label><name>Hook</name></label>
        <label><name>Organ</name></label>
      </labels>
      <original_size><width>80</width><height>48</height></original_size>
    </task>
  </meta>
  <track id="0" label="Hook">
    <box frame="4" keyframe="1" outside="0" occluded="0" xtl="8.00" ytl="6.00" xbr="20.00" ybr="12.00"/>
    <box frame="7" keyframe="0" outside="0" occluded="0" xtl="12.00" ytl="8.00" xbr="28.00" ybr="16.00"/>
    <box frame="10" keyframe="0" outside="0" occluded="0" xtl="16.00" ytl="10.00" xbr="36.00" ybr="20.00"/>
    <box frame="13" keyframe="1" outside="1" occluded="0" xtl="20.00" ytl="12.00" xbr="44.00" ybr="24.00"/>
    <box frame="19" keyframe="1" outside="0" occluded="0" xtl="40.00" ytl="24.00" xbr="80.00" ybr="48.00"/>
    <box frame="22" keyframe="0" outside="0" occluded="0" xtl="40.00" ytl="24.00" xbr="80.00" ybr="48.00"/>
  </track>
  <track id="1" label="Organ">
    <polygon frame="7" keyframe="1" outside="0" occluded="0" points="0.00,0.00;10.00,0.00;0.00,10.00"/>
    <polygon frame="10" keyframe="0" outside="0" occluded="0" points="5.00,2.00;15.00,2.00;5.00,12.00"/>
    <polygon frame="13" keyframe="1" outside="0" occluded="0" points="10.00,4.00;20.00,4.00;10.00,14.00"/>
    <polygon frame="16" keyframe="1" outside="1" occluded="0" points="10.00,4.00;20.00,4.00;10.00,14.00"/>
  </track>
</annotations>
